package windrow.shard;

import java.time.LocalDate;
import java.time.format.DateTimeFormatter;

/** The shard that this process is an attempt at, with SchedulerX's names. */
public class JobContext {
    public Long getShardingId() {
        return Long.valueOf(Environment.get("WINDROW_SHARD_ID"));
    }

    /** The shard's parameter, which is empty if it has none. */
    public String getShardingParameter() {
        return Environment.get("WINDROW_SHARD_PARAMETER");
    }

    /** The number of shards in the job. */
    public int getShardingNum() {
        return Integer.parseInt(Environment.get("WINDROW_SHARD_COUNT"));
    }

    /** The same as the shard's id. */
    public long getTaskId() {
        return getShardingId();
    }

    /** The number of this attempt at the shard, which is 0 at first. */
    public int getTaskAttempt() {
        return Integer.parseInt(Environment.get("WINDROW_ATTEMPT"));
    }

    /** How many retries the shard may have. */
    public int getTaskMaxAttempt() {
        return Integer.parseInt(Environment.get("WINDROW_RETRIES"));
    }

    public String getJobName() {
        return Environment.get("WINDROW_JOB_NAME");
    }

    /** The text of --job-param. */
    public String getJobParameters() {
        return Environment.get("WINDROW_JOB_PARAMETER");
    }

    /** The id that windrow ps shows. */
    public String getInstanceId() {
        return Environment.get("WINDROW_INSTANCE_ID");
    }

    /** A number for the instance: the start of its id, without the century, which is the time it started. */
    public long getJobInstanceId() {
        return Long.parseLong(getInstanceId().substring(2, 20));
    }

    /** The business date, which stays the same through retries and reruns. */
    public LocalDate getBizDate() {
        return LocalDate.parse(Environment.get("WINDROW_BIZDATE"), DateTimeFormatter.BASIC_ISO_DATE);
    }
}
