package windrow.shard;

/** The work of one shard, with SchedulerX's names. {@link Launcher} runs it. */
public abstract class JavaProcessor {
    /** Does the work. A failed or null result, or an exception, fails the attempt. */
    public abstract ProcessResult process(JobContext context) throws Exception;

    /** Called on another thread when the attempt is killed or times out, two seconds before the JVM is ended. */
    public void kill(JobContext context) {}

    /** Called before process in a job of one shard, which is a broadcast to one machine. An exception fails the attempt. */
    public void preProcess(JobContext context) throws Exception {}

    /** Called after process, even one that failed, in a job of one shard. A result that is not null is the job's, if process succeeded. */
    public ProcessResult postProcess(JobContext context) throws Exception {
        return null;
    }
}
