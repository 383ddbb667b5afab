package windrow.shard;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Date;

/** The everyday methods of Joda-Time's DateTime, which SchedulerX's times have. It is in the JVM's time zone. */
public final class DateTime {
    private final ZonedDateTime time;

    DateTime(ZonedDateTime time) {
        this.time = time;
    }

    public DateTime(long millis) {
        this(Instant.ofEpochMilli(millis).atZone(ZoneId.systemDefault()));
    }

    public static DateTime now() {
        return new DateTime(System.currentTimeMillis());
    }

    public long getMillis() {
        return time.toInstant().toEpochMilli();
    }

    public Date toDate() {
        return new Date(getMillis());
    }

    /** For whatever else is needed. */
    public ZonedDateTime toZonedDateTime() {
        return time;
    }

    public int getYear() {
        return time.getYear();
    }

    public int getMonthOfYear() {
        return time.getMonthValue();
    }

    public int getDayOfMonth() {
        return time.getDayOfMonth();
    }

    public int getHourOfDay() {
        return time.getHour();
    }

    public DateTime plusDays(int days) {
        return new DateTime(time.plusDays(days));
    }

    public DateTime minusDays(int days) {
        return plusDays(-days);
    }

    public DateTime plusHours(int hours) {
        return new DateTime(time.plusHours(hours));
    }

    public DateTime minusHours(int hours) {
        return plusHours(-hours);
    }

    /** Formats by a pattern such as yyyyMMdd. As in Joda-Time, Y is the calendar year. */
    public String toString(String pattern) {
        String[] parts = pattern.split("'", -1);
        for (int unquoted = 0; unquoted < parts.length; unquoted += 2) {
            parts[unquoted] = parts[unquoted].replace('Y', 'y');
        }
        return time.format(DateTimeFormatter.ofPattern(String.join("'", parts)));
    }

    @Override
    public String toString() {
        return time.format(DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX"));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof DateTime && time.equals(((DateTime) other).time);
    }

    @Override
    public int hashCode() {
        return time.hashCode();
    }
}
