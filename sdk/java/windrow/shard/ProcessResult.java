package windrow.shard;

/** What a {@link JavaProcessor} returns. Its text becomes the shard's status, or the reason for its failure. */
public class ProcessResult {
    private InstanceStatus status;
    private String result;

    public ProcessResult(boolean success) {
        this(success, null);
    }

    public ProcessResult(boolean success, String result) {
        this(success ? InstanceStatus.SUCCESS : InstanceStatus.FAILED, result);
    }

    public ProcessResult(InstanceStatus status) {
        this(status, null);
    }

    public ProcessResult(InstanceStatus status, String result) {
        this.status = status;
        this.result = result;
    }

    public InstanceStatus getStatus() {
        return status;
    }

    public void setStatus(InstanceStatus status) {
        this.status = status;
    }

    public String getResult() {
        return result;
    }

    public void setResult(String result) {
        this.result = result;
    }
}
