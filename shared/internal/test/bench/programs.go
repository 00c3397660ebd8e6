package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const module = "github.com/zonewarden/zonewarden/"

// programs builds and runs other processes, in a temporary folder.
type programs struct{ dir string }

// build compiles one of this module's programs, once.
func (p *programs) build(ctx context.Context, pkg string) (string, error) {
	path := filepath.Join(p.dir, strings.ReplaceAll(pkg, "/", "-"))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", path, module+pkg).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

type file struct{ name, text string }

func (p *programs) folder(files ...file) (string, error) {
	dir, err := os.MkdirTemp(p.dir, "")
	for _, f := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, f.name), []byte(f.text), 0o600)
		}
	}
	return dir, err
}

// command inherits only PATH, so the program finds no credentials, and looks for none.
func command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1"}
	return cmd
}

// consumption is what a process took.
type consumption struct {
	wall, cpu time.Duration
	megabytes float64
	// output is all that it printed.
	output string
}

// measure runs a program to its end, which must be a success.
func (p *programs) measure(ctx context.Context, dir, program string, args ...string) (used consumption, err error) {
	peak, err := p.build(ctx, "shared/internal/test/bench/peak")
	if err != nil {
		return used, err
	}
	var output bytes.Buffer
	cmd := command(ctx, dir, peak, append([]string{program}, args...)...)
	cmd.Stderr = &output
	figures, err := cmd.Output()
	used.output = output.String()
	_, unread := fmt.Sscan(string(figures), &used.wall, &used.cpu, &used.megabytes)
	if err != nil {
		return used, fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, output.Bytes()[max(0, output.Len()-2000):])
	}
	return used, unread
}

func (p *programs) zonewarden(ctx context.Context, dir string, args ...string) (consumption, error) {
	return p.zonewardenExiting(ctx, dir, 0, args...)
}

// zonewardenExiting is for a run that is to end with the given exit status.
func (p *programs) zonewardenExiting(ctx context.Context, dir string, status int, args ...string) (consumption, error) {
	path, err := p.build(ctx, "cmd/zonewarden")
	if err != nil {
		return consumption{}, err
	}
	return p.exiting(ctx, dir, status, path, args...)
}

func (p *programs) exiting(ctx context.Context, dir string, status int, program string, args ...string) (consumption, error) {
	used, err := p.measure(ctx, dir, program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == status {
		return used, nil
	} else if err == nil && status != 0 {
		return used, fmt.Errorf("%s %s exited with status 0, not %d", filepath.Base(program), strings.Join(args, " "), status)
	}
	return used, err
}
