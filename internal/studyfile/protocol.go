package studyfile

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"example.com/sonde/dist"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/table"
	"example.com/sonde/internal/umbridge"
)

// protocol says how a simulator gets its inputs and gives its outputs, besides by templates and patterns.
type protocol string

// The protocols. A plain command has none.
const (
	dakota   protocol = "dakota"
	worker   protocol = "worker"
	umBridge protocol = "umbridge"
)

// protocolKeys are the keys of [simulator] that only some protocols take.
type protocolKeys struct {
	Protocol protocol `key:"protocol" oneof:"dakota worker" doc:"how the command gets its inputs and gives its outputs"`
	Send     []string `key:"send" doc:"the inputs that the protocol sends, in order; all unless set"`
	dakotaKeys
	Startup  time.Duration `key:"startup" doc:"how much longer than timeout a worker's first run may take"`
	UMBridge string        `key:"umbridge" doc:"the URL of a UM-Bridge server, in place of a command"`
	Model    string        `key:"model" doc:"the name of the server's model"`
	Config   node          `key:"config" doc:"a table that the server gets with each run"`
}

// checkKeys refuses the keys that the protocol has no use for.
func (p protocol) checkKeys(n node) error {
	owners := map[string]string{
		"aprepro": `protocol = "dakota"`, "parameters_file": `protocol = "dakota"`, "results_file": `protocol = "dakota"`,
		"analysis_components": `protocol = "dakota"`, "verbatim": `protocol = "dakota"`,
		"startup": `protocol = "worker"`, "model": "umbridge", "config": "umbridge",
	}
	own, useless := "protocol = "+strconv.Quote(string(p)), []string(nil)
	switch p {
	case "":
		owners["send"] = "protocol or umbridge"
	case worker:
		useless = []string{"templates", "success", "failure"}
	case umBridge:
		own, useless = "umbridge", []string{"command", "protocol", "templates", "files", "links"}
	}
	names, _ := n.names()
	for _, name := range names {
		if owner, owned := owners[name]; owned && owner != own {
			return n.child(name).errorf("it goes only with %s", owner)
		} else if slices.Contains(useless, name) {
			return n.child(name).errorf("it does not go with %s, which sends each run's inputs and gets its outputs as JSON", own)
		}
	}
	return nil
}

// readProtocol follows the reading of the commands, and gives the outputs written as {} their source.
func (s *Study) readProtocol(n node, keys simulatorKeys) error {
	sim := s.Simulator
	if sim.protocol = keys.Protocol; n.has("umbridge") {
		sim.protocol = umBridge
	}
	if err := sim.protocol.checkKeys(n); err != nil {
		return err
	}
	if sim.protocol != umBridge && len(sim.Commands) == 0 {
		return n.errorf(`"command" is missing: a shell line, or a list of them, run in a fresh folder`)
	}
	if sim.protocol == "" {
		return nil
	}
	if err := s.readSent(n.child("send"), keys.Send); err != nil {
		return err
	}
	sim.definitions["the protocol"] = string(sim.protocol)
	for _, key := range []string{"send", "model", "config", "verbatim"} {
		if n.has(key) {
			sim.definitions["the key "+key] = canonical(n.child(key).value)
		}
	}
	var returned []*Output
	for i, output := range s.Outputs {
		if output.Definition == "{}" {
			returned = append(returned, &s.Outputs[i])
		}
	}
	switch sim.protocol {
	case dakota:
		return s.readDakota(n, keys.dakotaKeys, keys.Command[len(keys.Command)-1], returned)
	case worker:
		sim.startup = keys.Startup
		return s.readWorker(n)
	}
	return s.readUMBridge(n, keys.protocolKeys, returned)
}

// readSent finds the variables that the protocol sends.
func (s *Study) readSent(n node, names []string) error {
	sim := s.Simulator
	var choices []string
	for _, variable := range sim.variables {
		if variable.Name != simio.StudyDir {
			choices = append(choices, variable.Name)
		}
	}
	if n.value == nil {
		names = choices[:len(s.Inputs)]
	} else if len(names) == 0 {
		return n.errorf("it is empty")
	}
	for _, name := range names {
		if _, err := (node{doc: n.doc, key: n.key, value: name}).word(choices); err != nil {
			return err
		}
		index := slices.Index(choices, name)
		if slices.Contains(sim.sent, index) {
			return n.errorf("%q is listed twice", name)
		}
		sim.sent = append(sim.sent, index)
	}
	return nil
}

func (s *Study) readWorker(n node) error {
	sim := s.Simulator
	for i, variable := range sim.variables {
		if variable.Name != simio.StudyDir && sim.Uses(i) && (i >= len(s.Inputs) || !s.Inputs[i].Constant()) {
			return n.child("command").errorf("a worker starts once for many runs, so it cannot take {{%s}}; it reads that from each request", variable.Name)
		}
	}
	for _, output := range s.Outputs {
		if output.Source == nil {
			continue
		}
		if output.Definition != "{}" {
			return n.child("protocol").errorf("a worker names its outputs in its reply, so write the output as %s = {}", output.Name)
		}
		output.Source.Finder = simio.WorkerOutput(output.Name)
	}
	return nil
}

func (s *Study) readUMBridge(n node, keys protocolKeys, returned []*Output) error {
	sim := s.Simulator
	address, err := url.Parse(keys.UMBridge)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return n.child("umbridge").wrongType(`a URL such as "http://localhost:4242"`)
	}
	sim.server = umbridge.Client{URL: address, Model: keys.Model, Inputs: len(sim.sent), Outputs: len(returned)}
	if keys.Config.value != nil {
		if _, err := keys.Config.names(); err != nil {
			return err
		}
		if sim.server.Config, err = json.Marshal(keys.Config.value); err != nil {
			return keys.Config.errorf("JSON has no nan or inf")
		}
	}
	var order []string
	for _, index := range sim.sent {
		if variable := sim.variables[index]; variable.Labels != nil {
			return n.child("umbridge").errorf("it sends only numbers, and the input %s is text; leave that out with send", variable.Name)
		}
		order = append(order, sim.variables[index].Name)
	}
	order = append(order, "to")
	for i, output := range returned {
		output.Source.Finder = simio.UMBridgeOutput{Index: i, Count: len(returned)}
		order = append(order, output.Name)
	}
	sim.definitions["the order of the inputs and outputs"] = fmt.Sprint(order)
	return nil
}

// kind reports whether an input takes only whole numbers, and whether it varies over an interval.
func (input *Input) kind() (whole, continuous bool) {
	isWhole := func(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<53 }
	if input.Constant() {
		return isWhole(input.constant), false
	}
	if input.Axis < 0 {
		return false, false
	}
	law, discrete := input.law.(dist.Discrete)
	if !discrete {
		return false, true
	}
	// A law with more values than a file can list is a range of integers.
	if law.Count() > maxBytes {
		return true, false
	}
	for i := range int(law.Count()) {
		if !isWhole(law.Value(i)) {
			return false, false
		}
	}
	return true, false
}

// request is a list of values for UM-Bridge, and an object with their names for a worker.
func (sim *Simulator) request(values []float64) []byte {
	named, run, seed := sim.protocol == worker, values[len(values)-3], values[len(values)-2]
	text, end := append(make([]byte, 0, 64+32*len(sim.sent)), '['), "]\n"
	if named {
		text, end = append(table.AppendNumber(append(text[:0], `{"run": `...), run), `, "seed": `...), "}}\n"
		text = append(table.AppendNumber(text, seed), `, "inputs": {`...)
	}
	for i, index := range sim.sent {
		if i > 0 {
			text = append(text, ", "...)
		}
		variable := sim.variables[index]
		if named {
			text = append(append(append(text, '"'), variable.Name...), `": `...)
		}
		if variable.Labels == nil {
			text = table.AppendNumber(text, values[index])
			continue
		}
		label, _ := json.Marshal(variable.Text(values[index])) // Every string has a JSON form.
		text = append(text, label...)
	}
	return append(text, end...)
}
