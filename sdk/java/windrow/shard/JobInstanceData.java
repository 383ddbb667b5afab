package windrow.shard;

/** The result of a workflow's step that this one needs. */
public final class JobInstanceData {
    private final String jobName;
    private final String data;

    JobInstanceData(String jobName, String data) {
        this.jobName = jobName;
        this.data = data;
    }

    /** The step's name. */
    public String getJobName() {
        return jobName;
    }

    public String getData() {
        return data;
    }
}
