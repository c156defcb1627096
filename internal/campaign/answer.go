package campaign

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/sonde/study"
)

const (
	// answerSetting holds the last answer, after the key of what it was computed from.
	answerSetting = "answer"
	// interimSetting holds the latest answer of a driver that is at work, after the study file's digest.
	interimSetting = "answer so far"
)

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
	answer, err = assess(ctx, s)
	return answer, key + answerText(answer), err
}

func assess(ctx context.Context, s *study.Study) (study.Answer, error) {
	answer, err := s.Assess(ctx)
	imported := 0
	for _, run := range s.Runs() {
		if run.Origin == study.Imported {
			imported++
		}
	}
	if imported > 0 {
		answer.Notes = append(answer.Notes, fmt.Sprintf("imported runs, which spend no budget: %d", imported))
	}
	return answer, err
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

// interim is how a driver keeps an answer in the store, so that looking at a running study costs no fit.
type interim struct {
	// finished counts the runs behind the last answer, and due is the earliest start of the next.
	finished int
	due      time.Time
	// ready receives the answer that is under way, and is nil if none is.
	ready chan interimAnswer
}

// interimPause is the least time between answers.
var interimPause = 2 * time.Second

type interimAnswer struct {
	text string
	cost time.Duration
}

// publish computes an answer beside the driver, on a copy of the study and in at most a twentieth of the time.
func (d *driver) publish(ctx context.Context) error {
	// With more runs, a reader spends longer on the store than on the answer.
	const mostRuns = 1 << 20
	i, finished := &d.interim, d.study.Counts().Done+d.study.Counts().Failed
	select {
	case answer := <-i.ready:
		d.set(interimSetting, d.file.Digest+answer.text)
		i.ready, i.due = nil, time.Now().Add(max(interimPause, 20*answer.cost))
	default:
	}
	if i.due.IsZero() {
		i.due = time.Now().Add(2 * interimPause)
	}
	if i.ready != nil || finished == i.finished || finished > mostRuns || time.Now().Before(i.due) {
		return nil
	}
	start, ready := time.Now(), make(chan interimAnswer, 1)
	twin, err := study.New(d.study.Config(), d.study.Runs()...)
	if err != nil {
		return err
	}
	i.finished, i.ready = finished, ready
	go func() {
		// Without an answer, a reader computes one and meets the error.
		text := ""
		if answer, err := assess(ctx, twin); err == nil {
			text = answerText(answer)
		}
		ready <- interimAnswer{text, time.Since(start)}
	}()
	return nil
}
