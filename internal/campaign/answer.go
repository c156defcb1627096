package campaign

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"example.com/sonde/study"
)

// answerSetting holds the last answer, after the key of what it was computed from.
const answerSetting = "answer"

// answerKey changes with all that an answer depends on, this program included.
func (h *history) answerKey(s *study.Study, budget int, seed uint64) string {
	hash := sha256.New()
	fmt.Fprintln(hash, h.file.Digest, budget, seed)
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
		}
	}
	var values []byte
	for _, run := range s.Runs() {
		values = append(appendValues(values[:0], &run), run.Origin...)
		hash.Write(values)
	}
	return fmt.Sprintf("%x ", hash.Sum(nil))
}

// assess returns the stored answer if it is current, and else computes one.
// text is then what the store should keep.
func (h *history) assess(ctx context.Context, s *study.Study, budget int, seed uint64) (answer study.Answer, text string, err error) {
	key := h.answerKey(s, budget, seed)
	if stored, ok := strings.CutPrefix(h.Settings[answerSetting], key); ok && json.Unmarshal([]byte(stored), &answer) == nil {
		return answer, "", nil
	}
	answer, err = s.Assess(ctx)
	imported := 0
	for _, run := range s.Runs() {
		if run.Origin == study.Imported {
			imported++
		}
	}
	if imported > 0 {
		answer.Notes = append(answer.Notes, fmt.Sprintf("imported runs, which spend no budget: %d", imported))
	}
	return answer, key + answerText(answer), err
}

// answerText is empty for an answer that would not read back as it is.
func answerText(answer study.Answer) string {
	var again study.Answer
	text, err := json.Marshal(answer)
	if err != nil || json.Unmarshal(text, &again) != nil {
		return ""
	}
	if second, err := json.Marshal(again); err != nil || !bytes.Equal(text, second) {
		return ""
	}
	return string(text)
}
