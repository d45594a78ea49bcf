package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const rowsPerLine = 20

// progress is a bar on a terminal, and plain lines anywhere else. Its writes are only
// for people to read, so their errors are dropped.
type progress struct {
	out         io.Writer
	bar         *progressbar.ProgressBar
	done, total int
	verb        string
	timeFor     func(rows int) string
}

func newProgress(out io.Writer, total int, verb string, timeFor func(rows int) string) *progress {
	p := &progress{out: out, total: total, verb: verb, timeFor: timeFor}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && total > 0 {
		// The bar's own estimate would swing: a minute's rows go at once, and then there is a wait.
		p.bar = progressbar.NewOptions(
			total,
			progressbar.OptionSetWriter(out),
			progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetDescription(p.timeLeft()),
			progressbar.OptionSetRenderBlankState(true),
		)
	}
	return p
}

func (p *progress) timeLeft() string { return p.timeFor(p.total-p.done) + " left" }

func (p *progress) advance() {
	p.done++
	switch {
	case p.bar != nil:
		p.bar.Describe(p.timeLeft())
		_ = p.bar.Set(min(p.done, p.total))
	case p.done%rowsPerLine == 0 && p.done < p.total:
		fmt.Fprintf(p.out, "%d of %d %s, %s\n", p.done, p.total, p.verb, p.timeLeft())
	}
}

func (p *progress) retrying(cause error, wait time.Duration) {
	if p.bar != nil {
		_ = p.bar.Clear()
		defer p.bar.Describe(p.timeLeft())
	}
	fmt.Fprintf(p.out, "retrying in %s: %v\n", wait.Round(100*time.Millisecond), cause)
}

func (p *progress) end() {
	if p.bar != nil {
		fmt.Fprintln(p.out)
	}
}
