//go:build !linux

package duck

// useUTC keeps the machine's time zone out of the engine's conversions, as of a Parquet file's instants.
const useUTC = "SET TimeZone = 'UTC'; "
