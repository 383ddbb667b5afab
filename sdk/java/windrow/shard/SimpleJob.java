package windrow.shard;

/** The work of one shard, with Elastic-Job's names. {@link Launcher} runs it. */
public interface SimpleJob {
    /** Does the work. An exception fails the attempt. */
    void execute(ShardingContext context);
}
