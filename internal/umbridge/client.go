package umbridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Client calls one model of a server.
type Client struct {
	URL *url.URL
	// Model may be empty if the server has only one, or one named DefaultModel.
	Model string
	// Config is a JSON object that every request carries, or nil.
	Config json.RawMessage
	// Inputs and Outputs are the numbers of values that the model must take and give. Outputs is 0 for any.
	Inputs, Outputs int

	sizes []int
}

// ErrMismatch marks a server that answers, but not with the model that the client needs.
var ErrMismatch = errors.New("it does not fit the study")

// ErrTooLong is the error of a reply that is not read to its end.
var ErrTooLong = fmt.Errorf("the server's reply is longer than the limit of %d MB", maxBodyBytes>>20)

// httpClient follows no redirect, so that inputs go only where the user sent them.
var httpClient = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// A server may close an idle connection just as it is used again, which would look like a crash of the model.
	transport.DisableKeepAlives = true
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
})

func (e *Error) Error() string {
	return fmt.Sprintf("the server answered %s: %.300q", cmp.Or(e.Type, fmt.Sprint("with status ", e.Status)), e.Message)
}

// Connect checks the server's model against the client's needs. It must succeed before Evaluate is called.
func (c *Client) Connect(ctx context.Context) error {
	mismatch := func(format string, args ...any) error {
		return fmt.Errorf("%w: %s", ErrMismatch, fmt.Sprintf(format, args...))
	}
	var server info
	if err := c.query(ctx, "Info", nil, &server); err != nil {
		return err
	}
	if version, _ := server.ProtocolVersion.Float64(); version != 1 {
		return mismatch("it speaks version %q of the protocol, not 1.0", server.ProtocolVersion)
	}
	if c.Model == "" && len(server.Models) == 1 {
		c.Model = server.Models[0]
	}
	if c.Model = cmp.Or(c.Model, DefaultModel); !slices.Contains(server.Models, c.Model) {
		return mismatch("it has no model %q; set model to one of %q", c.Model, server.Models)
	}
	var (
		model modelInfo
		in    inputSizes
		out   outputSizes
	)
	if err := c.query(ctx, "ModelInfo", &request{Name: c.Model}, &model); err != nil {
		return err
	}
	if !model.Support.Evaluate {
		return mismatch("its model %q does not support Evaluate", c.Model)
	}
	if err := cmp.Or(c.query(ctx, "InputSizes", c.request(nil), &in), c.query(ctx, "OutputSizes", c.request(nil), &out)); err != nil {
		return err
	}
	if !sumTo(in.Sizes, c.Inputs) {
		return mismatch("its model %q takes vectors of sizes %v, and the study sends %d values; send chooses them", c.Model, in.Sizes, c.Inputs)
	}
	if c.Outputs > 0 && !sumTo(out.Sizes, c.Outputs) {
		return mismatch(`its model %q gives vectors of sizes %v, and [outputs] has %d of the form {}; to take only some, write each like { json = "output[0][0]" }`, c.Model, out.Sizes, c.Outputs)
	}
	c.sizes = in.Sizes
	return nil
}

func sumTo(sizes []int, total int) bool {
	for _, size := range sizes {
		if size < 0 || size > total {
			return false
		}
		total -= size
	}
	return total == 0
}

func (c *Client) request(input json.RawMessage) *request {
	if c.Config == nil {
		return &request{c.Model, input, json.RawMessage("{}")}
	}
	return &request{c.Model, input, c.Config}
}

// Evaluate makes one run on a JSON list of all the inputs, and returns the reply as it came.
// Its error is an *Error if the server answered.
func (c *Client) Evaluate(ctx context.Context, values []byte) ([]byte, error) {
	var flat []json.RawMessage
	if err := json.Unmarshal(values, &flat); err != nil || len(flat) != c.Inputs {
		return nil, fmt.Errorf("%.100q is no list of %d values", values, c.Inputs)
	}
	vectors := make([][]json.RawMessage, len(c.sizes))
	for i, size := range c.sizes {
		vectors[i], flat = flat[:size], flat[size:]
	}
	input, err := json.Marshal(vectors)
	if err != nil {
		return nil, err
	}
	return c.call(ctx, "Evaluate", c.request(input))
}

func (c *Client) query(ctx context.Context, endpoint string, body *request, reply any) error {
	text, err := c.call(ctx, endpoint, body)
	if err == nil && json.Unmarshal(text, reply) != nil {
		err = fmt.Errorf("%w: /%s gives %.100q, which is not UM-Bridge's reply", ErrMismatch, endpoint, text)
	}
	return err
}

// call is a GET if there is no body.
func (c *Client) call(ctx context.Context, endpoint string, body *request) ([]byte, error) {
	method, text := http.MethodGet, &bytes.Buffer{}
	if body != nil {
		method = http.MethodPost
		if err := json.NewEncoder(text).Encode(body); err != nil {
			return nil, err
		}
	}
	call, err := http.NewRequestWithContext(ctx, method, c.URL.JoinPath(endpoint).String(), text)
	if err != nil {
		return nil, err
	}
	call.Header.Set("Content-Type", "application/json")
	response, err := httpClient().Do(call)
	if err != nil {
		return nil, errors.Unwrap(err) // The caller names the server.
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(reply) > maxBodyBytes {
		return nil, ErrTooLong
	}
	var refusal errorReply
	if json.Unmarshal(reply, &refusal) == nil && refusal.Error != nil {
		refusal.Error.Status = response.StatusCode
		return reply, refusal.Error
	}
	if response.StatusCode != http.StatusOK {
		return reply, &Error{Status: response.StatusCode, Message: strings.Join(strings.Fields(string(reply[:min(len(reply), 4096)])), " ")}
	}
	return reply, nil
}
