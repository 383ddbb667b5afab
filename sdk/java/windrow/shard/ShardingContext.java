package windrow.shard;

/** The shard that this process is an attempt at, with Elastic-Job's names. */
public class ShardingContext {
    private final JobContext context = new JobContext();

    public String getJobName() {
        return context.getJobName();
    }

    public String getTaskId() {
        return getJobName() + "@-@" + getShardingItem() + "@-@READY@-@127.0.0.1@-@" + ProcessHandle.current().pid();
    }

    public int getShardingTotalCount() {
        return context.getShardingNum();
    }

    public String getJobParameter() {
        return context.getJobParameters();
    }

    public int getShardingItem() {
        return Math.toIntExact(context.getShardingId());
    }

    /** The shard's parameter, or null if it has none. */
    public String getShardingParameter() {
        String parameter = context.getShardingParameter();
        return parameter.isEmpty() ? null : parameter;
    }
}
