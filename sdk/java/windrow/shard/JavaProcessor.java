package windrow.shard;

/** The work of one shard, with SchedulerX's names. {@link Launcher} runs it. */
public abstract class JavaProcessor {
    /** Does the work. A failed or null result, or an exception, fails the attempt. */
    public abstract ProcessResult process(JobContext context) throws Exception;

    /** Called on another thread when the attempt is killed or times out, two seconds before the JVM is ended. */
    public void kill(JobContext context) {}

    /** A hook of SchedulerX's broadcast mode. A sharded job does not call it, and warns if it is overridden. */
    public void preProcess(JobContext context) throws Exception {}

    /** A hook of SchedulerX's broadcast mode. A sharded job does not call it, and warns if it is overridden. */
    public ProcessResult postProcess(JobContext context) throws Exception {
        return null;
    }
}
