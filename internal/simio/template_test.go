package simio

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/sonde/internal/testenv"
)

var testVariables = []Variable{{Name: "x1"}, {Name: "x10"}, {Name: "wood", Labels: []string{"oak", "ash"}}}

func mustParse(t testing.TB, text string) *Template {
	t.Helper()
	template, err := ParseTemplate([]byte(text), testVariables)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestRender(t *testing.T) {
	for text, want := range map[string]string{
		"{{x1}} {{x10}} $HOME 100% caf\xe9\r\n": "101325.04 100000000 $HOME 100% caf\xe9\r\n",
		"{{ wood }}|{{wood:%-5s}}|":             "ash|ash  |",
		"{{x1:%10.4e}}{{x10:%d}}":               "1.0133e+05100000000",
		`{{1, 2}, {3, 4}} {{"{{"}}x1}}`:         "{{1, 2}, {3, 4}} {{x1}}",
		"${{{x1}}}":                             "${101325.04}",
	} {
		if got := render(mustParse(t, text), []float64{101325.04, 1e8, 1}); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestTemplateErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\n\n{{wod}}":     `did you mean "wood"`,
		"\n\n{{X1}}":      `did you mean "x1"`,
		"\n\n{{x1:%s}}":   "takes a format",
		"\n\n{{wood:%d}}": "takes a format",
		"\n\n{{x1:10.4}}": "takes a format",
	} {
		_, err := ParseTemplate([]byte(text), testVariables)
		if problem, ok := errors.AsType[*LineError](err); !ok || problem.Line != 3 || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q at line 3", text, err, want)
		}
	}
}

func TestEveryDigitIsWritten(t *testing.T) {
	template := mustParse(t, "{{x1}}")
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64().Draw(t, "x")
		text := render(template, []float64{x})
		if back, err := strconv.ParseFloat(text, 64); err != nil || back != x {
			t.Fatalf("%v was written as %s", x, text)
		}
	})
}

func TestRounding(t *testing.T) {
	deck := Deck{Templates: []File{{Template: mustParse(t, "{{x1:%6.2f}} {{x1}} {{x10}}")}}}
	if got, err := deck.Rounding(0)(3.14159); got != 3.14 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := deck.Rounding(0)(1234.5); err == nil || !strings.Contains(err.Error(), "wider than 6") {
		t.Errorf("a value too wide gave %v", err)
	}
	if deck.Rounding(1) != nil || !deck.Uses(1) || deck.Uses(2) {
		t.Error("x10 is written in full, and wood not at all")
	}
}

func TestPrepare(t *testing.T) {
	source, folder := filepath.Join(t.TempDir(), "mesh"), t.TempDir()
	if err := os.WriteFile(source, []byte("{{x1}}"), 0o444); err != nil {
		t.Fatal(err)
	}
	deck := Deck{
		Copies:    []File{{Source: source, Target: "a/copy", Mode: 0o444}},
		Links:     []File{{Source: source, Target: "b/link"}},
		Templates: []File{{Target: "c/deck", Template: mustParse(t, "{{x1}}")}},
	}
	if err := deck.Prepare(t.Context(), folder, []float64{2}); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"a/copy": "{{x1}}", "b/link": "{{x1}}", "c/deck": "2"} {
		if got, err := os.ReadFile(filepath.Join(folder, name)); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestValueStaysOneArgument(t *testing.T) {
	testenv.Need(t, "sh")
	for _, value := range []string{"plain", "", "two  words", `it's "quoted" \`, "$(echo run) `echo run` $HOME; * > out & ~"} {
		variables := []Variable{{Name: "v", Labels: []string{value}}}
		line := `printf '[%s]' {{v}} a{{v}}b "c {{v}}" 'd {{v}}' "$(printf %s {{v}})"; cat <<END` + "\n{{v}}\nEND\n"
		command, err := ParseCommand(line, variables)
		if err != nil {
			t.Fatal(err)
		}
		rendered, env := command.render([]float64{0}, "VALUE")
		shell := exec.Command("sh", "-c", rendered)
		shell.Dir, shell.Env = t.TempDir(), append(shell.Environ(), env...)
		want := strings.ReplaceAll("[@][a@b][c @][d @][@]@\n", "@", value)
		if got, err := shell.Output(); string(got) != want {
			t.Errorf("%s printed %q (%v), want %q", rendered, got, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("a {{x1:%8.3f}} '{{wood}}' \"$(b {{x10}})\" {{\"{{\"}}\n<<E\n{{x1}}\nE")
	f.Fuzz(func(t *testing.T, text string) {
		values := []float64{-1.5, 1e300, 1}
		if command, err := ParseCommand(text, testVariables); err == nil {
			command.render(values, "V")
		}
		template, err := ParseTemplate([]byte(text), testVariables)
		if err != nil {
			return
		}
		template.Filled(values, 3)
		if got := render(template, values); !strings.Contains(text, "{{") && got != text {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func render(template *Template, values []float64) string {
	var b strings.Builder
	_ = template.Write(&b, values) // A Builder takes everything.
	return b.String()
}

func TestFitExponent(t *testing.T) {
	for value, want := range map[float64]float64{
		-1.2345678901234567e-100: -1.234567890123e-100, 1.2345678901234567e-6: 1.23456789012346e-6,
		9.999999999999998e-7: 1e-6, 1e-300: 1e-300, -0.00012345678901234567: -0.00012345678901234567,
	} {
		if got, err := FitExponent(value); got != want || err != nil {
			t.Errorf("%v gives %v, %v; want %v", value, got, err, want)
		}
	}
}
