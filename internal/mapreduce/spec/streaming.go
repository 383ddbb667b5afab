package spec

// Streaming is a job whose steps are commands that read and write lines.
type Streaming struct {
	// A step without a command passes its records on unchanged.
	Mapper   []string `json:"mapper,omitempty"`
	Combiner []string `json:"combiner,omitempty"`
	Reducer  []string `json:"reducer,omitempty"`
	// These put Hadoop's aggregate functions in place of a command.
	AggregateCombiner bool `json:"aggregate_combiner,omitempty"`
	AggregateReducer  bool `json:"aggregate_reducer,omitempty"`

	// InputSeparator, if set, cuts each input line into a key and a value. Otherwise the key is
	// the line's offset.
	InputSeparator  string `json:"input_separator,omitempty"`
	IgnoreInputKey  bool   `json:"ignore_input_key,omitempty"`
	Map             Pipe   `json:"map"`
	Reduce          Pipe   `json:"reduce"` // the combiner's too
	OutputSeparator string `json:"output_separator"`

	// Key-field options, such as -k2,2nr. Nil means a hash of the whole key, and byte order.
	PartitionOptions *string `json:"partition_options,omitempty"`
	SortOptions      *string `json:"sort_options,omitempty"`
	KeySeparator     string  `json:"key_separator"`

	Files          []File            `json:"files,omitempty"`
	Settings       map[string]string `json:"settings,omitempty"` // under their current names
	Env            []string          `json:"env,omitempty"`
	IgnoreExitCode bool              `json:"ignore_exit_code,omitempty"`
	ReporterPrefix string            `json:"reporter_prefix,omitempty"`
}

// Pipe says how records become a command's lines, and its lines records.
type Pipe struct {
	InputSeparator  string `json:"input_separator"`
	OutputSeparator string `json:"output_separator"`
	KeyFields       int    `json:"key_fields"`
	KeyOnlyInput    bool   `json:"key_only_input,omitempty"`
	KeyOnlyOutput   bool   `json:"key_only_output,omitempty"`
}

// File is a file, folder or archive that appears in each attempt's working folder.
type File struct {
	Path   string `json:"path"`
	Name   string `json:"name"`
	Unpack bool   `json:"unpack,omitempty"`
}
