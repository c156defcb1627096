package studyfile

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/jsonschema-go/jsonschema"

	"example.com/sonde/examples"
)

func throughJSON(t *testing.T, from, to any) {
	t.Helper()
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestSchemaTakesTheExamplesAndRefusesMistakes(t *testing.T) {
	var schema jsonschema.Schema
	throughJSON(t, Schema(), &schema)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var decoded, plain map[string]any
		if _, err := toml.Decode(text, &decoded); err != nil {
			t.Fatal(err)
		}
		throughJSON(t, decoded, &plain)
		return resolved.Validate(plain)
	}
	paths, _ := fs.Glob(examples.Files, "*/*.toml")
	if len(paths) < 2 {
		t.Fatalf("found only the examples %v", paths)
	}
	for _, path := range paths {
		text, _ := fs.ReadFile(examples.Files, path)
		if err := validate(string(text)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	const good = "budget = 9\ninputs.x = { law = 'normal', mean = 0, sd = 1 }\noutputs.y = { formula = 'x' }\ngoal = { type = 'quantile', level = 0.9 }"
	if err := validate(good); err != nil {
		t.Error(err)
	}
	for right, wrong := range map[string]string{"budget": "budjet", "= 9": "= '9'", "sd =": "scale =", "'normal'": "'gumbel'", "0.9": "90", "level": "above", "formula": "formla"} {
		if validate(strings.Replace(good, right, wrong, 1)) == nil {
			t.Errorf("%s in place of %s passes", wrong, right)
		}
	}
}
