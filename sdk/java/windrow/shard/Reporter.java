package windrow.shard;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;

/** Reports a shard's status and counters. It is safe to use from several threads. */
public final class Reporter {
    /** The process's own standard error, wherever a logging library has pointed System.err. */
    static final PrintStream STDERR = new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8);

    private Reporter() {}

    /** Shows text beside the shard in windrow show. */
    public static void setStatus(String text) {
        report("status:" + text);
    }

    /** Raises a counter. Only the attempt that succeeds counts. Commas in names become spaces. */
    public static void incrCounter(String group, String name, long amount) {
        report("counter:" + group.replace(',', ' ') + "," + name.replace(',', ' ') + "," + amount);
    }

    /** Passes text on to the next steps of a workflow. */
    static void setResult(String text) {
        report("result:" + text);
    }

    private static void report(String text) {
        // The carriage return ends any line left unfinished.
        STDERR.print("\rreporter:" + text.replace('\n', ' ').replace('\r', ' ') + "\n");
    }
}
