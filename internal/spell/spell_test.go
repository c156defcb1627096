package spell

import "testing"

func TestHint(t *testing.T) {
	choices := []string{"budget", "seed", "r"}
	for word, want := range map[string]string{
		"bugdet": `; did you mean "budget"?`,
		"SEEDS":  `; did you mean "seed"?`,
		"R":      `; did you mean "r"?`,
		"q":      "; the choices are budget, seed, r",
		"":       "; the choices are budget, seed, r",
	} {
		if got := Hint(word, choices); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
