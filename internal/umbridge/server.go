package umbridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"example.com/sonde/internal/num"
)

// Model is a function from one vector to another.
type Model struct {
	Name            string
	Inputs, Outputs int
	// Evaluate is called from many goroutines. Its error says why it refuses the input.
	Evaluate func(ctx context.Context, input []float64) ([]float64, error)
}

// Server answers UM-Bridge's requests for some models.
type Server struct {
	Models []Model
	// MaxBodyBytes limits a request. Timeout limits the time to receive it, and again that to answer it.
	MaxBodyBytes int64
	Timeout      time.Duration
}

// Serve answers until ctx ends. On loopback it refuses a request that is addressed to
// another name, which is how a web page would reach it through the user's browser.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	local := isLoopback(listener.Addr().String())
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if local && !isLoopback(r.Host) {
				respond(w, nil, &Error{http.StatusForbidden, "InvalidInput", "this server answers only to localhost"})
				return
			}
			reply, refusal := s.answer(w, r)
			respond(w, reply, refusal)
		}),
		ReadTimeout: s.Timeout, WriteTimeout: 2 * s.Timeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func respond(w http.ResponseWriter, reply any, refusal *Error) {
	w.Header().Set("Content-Type", "application/json")
	if refusal != nil {
		w.WriteHeader(refusal.Status)
		reply = errorReply{refusal}
	}
	_ = json.NewEncoder(w).Encode(reply) // The client has gone.
}

func invalid(status int, format string, args ...any) *Error {
	return &Error{status, "InvalidInput", fmt.Sprintf(format, args...)}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) (any, *Error) {
	names := make([]string, len(s.Models))
	for i, model := range s.Models {
		names[i] = model.Name
	}
	// Clients add "/Info" to a URL that may end with a slash.
	endpoint := strings.Trim(r.URL.Path, "/")
	if endpoint == "Info" {
		return info{"1.0", names}, nil
	}
	endpoints := []string{"ModelInfo", "InputSizes", "OutputSizes", "Evaluate", "Gradient", "ApplyJacobian", "ApplyHessian"}
	if !slices.Contains(endpoints, endpoint) {
		return nil, invalid(http.StatusNotFound, "this is a UM-Bridge server; GET /Info lists its models")
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, invalid(http.StatusMethodNotAllowed, "/%s takes a POST", endpoint)
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.MaxBodyBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, invalid(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d bytes", s.MaxBodyBytes)
	} else if err != nil {
		return nil, invalid(http.StatusRequestTimeout, "the request did not arrive whole within %v", s.Timeout)
	}
	var body request
	if err := json.Unmarshal(text, &body); err != nil {
		return nil, invalid(http.StatusBadRequest, `the request must be JSON such as {"name": %q}: %v`, names[0], err)
	}
	i := slices.Index(names, body.Name)
	if i < 0 {
		return nil, &Error{http.StatusBadRequest, "ModelNotFound", fmt.Sprintf("no model is named %.100q; the models are %s", body.Name, strings.Join(names, ", "))}
	}
	switch model := s.Models[i]; endpoint {
	case "ModelInfo":
		var reply modelInfo
		reply.Support.Evaluate = true
		return reply, nil
	case "InputSizes":
		return inputSizes{[]int{model.Inputs}}, nil
	case "OutputSizes":
		return outputSizes{[]int{model.Outputs}}, nil
	case "Evaluate":
		ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
		defer cancel()
		return model.evaluate(ctx, body.Input)
	}
	return nil, &Error{http.StatusBadRequest, "UnsupportedFeature", "the model supports only Evaluate"}
}

func (m Model) evaluate(ctx context.Context, text json.RawMessage) (any, *Error) {
	// Without the pointers a null would be read as 0.
	var vectors [][]*float64
	if json.Unmarshal(text, &vectors) != nil || len(vectors) != 1 || len(vectors[0]) != m.Inputs || slices.Contains(vectors[0], nil) {
		return nil, invalid(http.StatusBadRequest, `"input" must be a list that holds one list of %d finite numbers`, m.Inputs)
	}
	input := make([]float64, m.Inputs)
	for i, value := range vectors[0] {
		input[i] = *value
	}
	output, err := m.Evaluate(ctx, input)
	switch {
	case ctx.Err() != nil:
		return nil, &Error{http.StatusInternalServerError, "InvalidOutput", "the model did not answer in time"}
	case err != nil:
		return nil, invalid(http.StatusBadRequest, "%v", err)
	case !num.AllFinite(output):
		return nil, &Error{http.StatusInternalServerError, "InvalidOutput", "the model has no finite value there"}
	}
	return map[string][][]float64{"output": {output}}, nil
}
