package shop

import (
	"fmt"
	"log"
	"net/http"
	"strings"

	"letsrealty.io/api/pkg/limits"
)

// maxWords is the length of the longest description, and so the estimate for every description.
const maxWords = 200

// metered reserves the longest description before one is written, because its length is known only afterwards.
func (s *Shop) metered(next http.Handler) http.Handler {
	return limits.Middleware{
		Limiter:  s.words,
		Key:      customerOf,
		Estimate: func(*http.Request) limits.Costs { return limits.Costs{"words": maxWords} },
	}.Wrap(next)
}

// serveDescription stands for a language model, which streams its answer and is paid by the word.
func serveDescription(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	words := strings.Fields("Our " + r.PathValue("product") + " is the best in town.")
	sent := 0
	for ; sent < min(len(words), maxWords) && r.Context().Err() == nil; sent++ {
		fmt.Fprint(w, words[sent], " ")
		_ = http.NewResponseController(w).Flush() // a writer that cannot flush sends it all at the end
	}
	if err := limits.ReportUse(r.Context(), limits.Costs{"words": sent}); err != nil {
		log.Print(err)
	}
}
