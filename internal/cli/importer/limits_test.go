package importer

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/oversized"
)

const (
	cappedFileVariable = "LETSREALTY_TEST_CAPPED_FILE"
	memoryCap          = 200 << 20
)

// Each file is read by a process of its own, which ends itself at the cap.
func TestOversizedFilesAreReadOrRefusedUnderAMemoryCap(t *testing.T) {
	if file := os.Getenv(cappedFileVariable); file != "" {
		dryRunUnderCap(t, file)
		return
	}
	for _, file := range oversized.Files() {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestOversizedFiles")
			child.Env = append(os.Environ(), cappedFileVariable+"="+file.Write(t))
			out, err := child.CombinedOutput()
			if err != nil || !strings.Contains(string(out), file.Want) || len(out) > 600 {
				t.Errorf("got %.1000s (%v), want a short message with %q", out, err, file.Want)
			}
		})
	}
}

func dryRunUnderCap(t *testing.T, file string) {
	checkMemory := func() {
		mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		if metrics.Read(mapped); mapped[0].Value.Uint64() > memoryCap {
			fmt.Println("past the memory cap")
			os.Exit(1)
		}
	}
	defer checkMemory()
	go func() {
		for range time.Tick(5 * time.Millisecond) {
			checkMemory()
		}
	}()
	im, err := Open(t.Context(), Options{File: file, Source: "crm", Country: "CR"}, nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer im.Close()
	plan, err := im.Plan(t.Context(), os.Stdout)
	if err != nil {
		t.Fatal(err)
	}
	plan.WriteSummary(os.Stdout)
}
