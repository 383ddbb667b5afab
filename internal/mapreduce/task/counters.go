package task

// Counter names one counter.
type Counter struct{ Group, Name string }

// Hadoop's counter groups.
const (
	FileSystemGroup = "File System Counters"
	JobGroup        = "Job Counters"
	FrameworkGroup  = "Map-Reduce Framework"
	InputGroup      = "File Input Format Counters"
	OutputGroup     = "File Output Format Counters"
)

// The counters that attempts keep, under Hadoop's names.
var (
	FileBytesRead    = Counter{FileSystemGroup, "FILE: Number of bytes read"}
	FileBytesWritten = Counter{FileSystemGroup, "FILE: Number of bytes written"}

	MapInputRecords      = Counter{FrameworkGroup, "Map input records"}
	MapInputBytes        = Counter{FrameworkGroup, "Map input bytes"}
	MapOutputRecords     = Counter{FrameworkGroup, "Map output records"}
	MapOutputBytes       = Counter{FrameworkGroup, "Map output bytes"}
	MapMaterializedBytes = Counter{FrameworkGroup, "Map output materialized bytes"}
	CombineInputRecords  = Counter{FrameworkGroup, "Combine input records"}
	CombineOutputRecords = Counter{FrameworkGroup, "Combine output records"}
	ReduceInputGroups    = Counter{FrameworkGroup, "Reduce input groups"}
	ReduceShuffleBytes   = Counter{FrameworkGroup, "Reduce shuffle bytes"}
	ReduceInputRecords   = Counter{FrameworkGroup, "Reduce input records"}
	ReduceOutputRecords  = Counter{FrameworkGroup, "Reduce output records"}
	SpilledRecords       = Counter{FrameworkGroup, "Spilled Records"}
	CPUTime              = Counter{FrameworkGroup, "CPU time spent (ms)"}

	BytesRead    = Counter{InputGroup, "Bytes Read"}
	BytesWritten = Counter{OutputGroup, "Bytes Written"}
)
