package campaign

import (
	"bytes"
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

func (h *history) storedAnswer(key string) (answer study.Answer, ok bool) {
	text, ok := strings.CutPrefix(h.Settings[answerSetting], key)
	return answer, ok && json.Unmarshal([]byte(text), &answer) == nil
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
