import java.nio.file.Files;
import java.nio.file.Paths;

import windrow.shard.JavaProcessor;
import windrow.shard.JobContext;
import windrow.shard.ProcessResult;
import windrow.shard.Reporter;

/**
 * Counts the lines of the file that the shard's parameter names.
 *
 * <pre>
 * javac -d classes sdk/java/windrow/shard/*.java examples/shards/CountLines.java
 * windrow shard --params 0=README.md,1=LICENSE -- java -cp classes windrow.shard.Launcher CountLines
 * </pre>
 */
public class CountLines extends JavaProcessor {
    @Override
    public ProcessResult process(JobContext context) throws Exception {
        String file = context.getShardingParameter();
        Reporter.setStatus("reading " + file);
        int lines = Files.readAllLines(Paths.get(file)).size();
        System.out.println("shard " + context.getShardingId() + ": " + file + " has " + lines + " lines");
        Reporter.incrCounter("Input", "files", 1);
        Reporter.incrCounter("Input", "lines", lines);
        return new ProcessResult(true);
    }
}
