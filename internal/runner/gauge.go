package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Size is a number of bytes.
type Size int64

// UnmarshalTOML reads an amount such as "1.5G". A bare number is megabytes, as in Slurm.
func (s *Size) UnmarshalTOML(value any) error {
	parts := regexp.MustCompile(`^(\d{1,9}(?:\.\d+)?) ?(?:([KMGT])(?:I?B)?)?$`).FindStringSubmatch(strings.ToUpper(fmt.Sprint(value)))
	if parts == nil {
		return errors.New(`an amount such as "500M" or "4G"`)
	}
	amount, _ := strconv.ParseFloat(parts[1], 64)
	*s = Size(min(1<<60, math.Ceil(amount*map[string]float64{"K": 1 << 10, "": 1 << 20, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}[parts[2]])))
	return nil
}

func (s Size) String() string {
	amount, unit := float64(s)/1024, 0
	for ; amount >= 1024 && unit < 3; unit++ {
		amount /= 1024
	}
	return fmt.Sprintf("%.4g %cB", amount, "kMGT"[unit])
}

// Measure returns about how much of a disk a folder takes, and its largest file.
func Measure(folder string) (total Size, largest string) {
	most := Size(0)
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		// A file may just have gone.
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size := occupied(info)
			if total += size; info.Mode().IsRegular() && size > most {
				most, largest = size, path
			}
		}
		return nil
	})
	return total, largest
}

// keptBytes stay of what a job wrote too much of.
const keptBytes = 1 << 20

// tooLarge fails a job, and crowded stops the study: the disk may only be too small.
func tooLarge(file string, limit Size) outcome {
	return excess(fmt.Sprintf("%s grew past the limit of %v, which max_output in [simulator] sets", file, limit))
}

const crowded outcome = "crowded the run's files took nine tenths of the disk's room, so it was ended and the largest was cut short"

// gauge watches how much a job writes.
type gauge struct {
	Config
	folder jobFolder
	// base has the sizes of the outputs that earlier jobs of a worker account for.
	base map[string]int64
	// room is what the disk had at the first reading.
	room Size
}

// read returns the outcome of a job that has written too much, or "".
func (g *gauge) read() outcome {
	for _, name := range g.Outputs {
		if g.folder.size(name)-g.base[name] > int64(g.MaxOutput) {
			return tooLarge(name, g.MaxOutput)
		}
	}
	room := Room(string(g.folder))
	if g.room = max(g.room, room); room >= 0 && room < g.room/10 {
		if size, _ := Measure(string(g.folder)); size > room {
			return crowded
		}
	}
	return ""
}

// rebase lets the outputs grow anew, for a worker's next job.
func (g *gauge) rebase() {
	g.base = map[string]int64{}
	for _, name := range g.Outputs {
		g.base[name] = g.folder.size(name)
	}
}

// trim frees the disk of what a job wrote too much of, once it has ended.
func (g *gauge) trim(report Report) {
	if !report.Excess {
		return
	}
	names, allowed := g.Outputs, int64(g.MaxOutput)
	if report.State == Lost {
		_, largest := Measure(string(g.folder))
		largest, _ = filepath.Rel(string(g.folder), largest)
		names, allowed = []string{largest}, 0
	}
	for _, name := range names {
		// A link, symbolic or hard, may lead to a file of the user's.
		if info, err := os.Lstat(g.folder.path(name)); err == nil && info.Mode().IsRegular() && occupied(info) > 0 && info.Size()-g.base[name] > max(allowed, keptBytes) {
			_ = os.Truncate(g.folder.path(name), g.base[name]+keptBytes) // The outcome stands all the same.
		}
	}
}

// patrol calls look until it returns false or stop is called: often while a job is young, and at little cost.
func patrol(look func() bool) (stop func()) {
	const shortest, longest = 20 * time.Millisecond, 500 * time.Millisecond
	var (
		mutex sync.Mutex
		timer *time.Timer
	)
	mutex.Lock()
	defer mutex.Unlock()
	began := time.Now()
	timer = time.AfterFunc(shortest, func() {
		mutex.Lock()
		defer mutex.Unlock()
		if start := time.Now(); timer != nil && look() {
			timer.Reset(max(shortest, min(start.Sub(began)/10, longest), min(20*time.Since(start), 10*longest)))
		}
	})
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		if timer != nil {
			timer.Stop()
			timer = nil
		}
	}
}

// patrolScript is gauge and patrol as a bash function, for a node that has no Sonde. It ends the process group that it is given.
func (c Config) patrolScript() string {
	var files strings.Builder
	for _, name := range c.Outputs {
		files.WriteString(" " + Quote("./"+filepath.ToSlash(name)))
	}
	before, after, _ := strings.Cut(string(tooLarge("\x00", c.MaxOutput)), "\x00")
	return fmt.Sprintf(`sonde_patrol() {
	sonde_most=0 SECONDS=0
	while sleep $((SECONDS < 100 ? SECONDS / 20 : 5)).2 && kill -0 $$; do
		sonde_large=$(find -L%s -prune -size +%dc | head -n 1)
		sonde_room=$(df -Pk . | awk 'END { print $(NF - 2) }')
		[ "$sonde_room" -gt $sonde_most ] && sonde_most=$sonde_room
		if [ -n "$sonde_large" ]; then
			sonde_end %s"${sonde_large#./}"%s
		elif [ "$sonde_room" -lt $((sonde_most / 10)) ] && [ "$(du -sk . | cut -f 1)" -gt "$sonde_room" ]; then
			sonde_end %s
		else
			continue
		fi
		kill -KILL -- "-$1"
		return
	done
} >/dev/null 2>&1`, &files, c.MaxOutput, Quote(before), Quote(after), Quote(string(crowded)))
}
