package windrow.shard;

/** How a shard ended. */
public enum InstanceStatus {
    SUCCESS,
    FAILED
}
