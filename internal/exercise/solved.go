package exercise

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/locklab/locklab/internal/exercise/judge"
)

// markAndRemember is markCode, but notes an answer that earns full marks. If
// trusting, it does not build such an answer again.
func (m *Marker) markAndRemember(ctx context.Context, e Exercise, answer string, trusting bool) (Mark, error) {
	if m.SolvedDir == "" {
		return m.markCode(ctx, e, answer)
	}
	if m.hash.Do(m.hashHarness); m.hashFailure != nil {
		return Mark{}, m.hashFailure
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %x", e.Name, answer, m.Seed, m.harnessHash))
	note := filepath.Join(m.SolvedDir, fmt.Sprintf("%x", digest))
	if _, err := os.Stat(note); err == nil && trusting {
		return e.markOf(make([]*judge.Failure, len(e.Properties))), nil
	}

	mark, err := m.markCode(ctx, e, answer)
	if err == nil && mark.Full() && os.MkdirAll(m.SolvedDir, 0o755) == nil {
		_ = os.WriteFile(note, nil, 0o644) // without the note it is only slower
	}
	return mark, err
}

func (m *Marker) hashHarness() {
	files, err := m.packageFiles(judgeFolder)
	m.harnessHash, m.hashFailure = sha256.Sum256(fmt.Appendf(nil, "%q", files)), err // fmt sorts a map
}
