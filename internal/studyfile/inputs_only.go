package studyfile

// LoadInputs reads only the seed, the inputs and their correlations, which are
// all that a design needs. The file can lack the rest of a study.
func LoadInputs(path string) (*Study, error) { return load(path, parseInputs) }

func parseInputs(path string, data []byte) (*Study, error) {
	root, err := parseDocument(path, data)
	if err != nil {
		return nil, err
	}
	top := root.value.(map[string]any)
	top["budget"], top["outputs"], top["goal"] = int64(0), map[string]any{}, map[string]any{}
	s, keys, err := begin(path, root)
	if err != nil {
		return nil, err
	}
	return s, s.readCorrelations(keys.Correlation)
}
