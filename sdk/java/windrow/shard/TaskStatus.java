package windrow.shard;

/** How a shard ended, as {@link JavaProcessor#postProcess} is told. */
public enum TaskStatus {
    SUCCESS,
    FAILED
}
