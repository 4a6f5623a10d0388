// The driver runs the snippet beside this file, and records how it ended. It is a test file so that it can call the
// snippet's main function as it stands. Its imports have names that the snippet will not use.
package main

import (
	reproforgeOS "os"
	reproforgeRuntime "runtime"
	reproforgeTesting "testing"
	reproforgeTime "time"
)

func reproforgeRecord(text string) {
	flags := reproforgeOS.O_APPEND | reproforgeOS.O_CREATE | reproforgeOS.O_WRONLY
	if file, err := reproforgeOS.OpenFile(reproforgeOS.Getenv("REPROFORGE_RECORD"), flags, 0600); err == nil {
		file.WriteString(text + "\n")
		file.Close()
	}
}

func reproforgeDumpStacks() {
	stacks := make([]byte, 1<<17)
	reproforgeRecord("hang\n" + string(stacks[:reproforgeRuntime.Stack(stacks, true)]))
	reproforgeOS.Exit(124)
}

func TestMain(tests *reproforgeTesting.M) {
	if limit, err := reproforgeTime.ParseDuration(reproforgeOS.Getenv("REPROFORGE_HANG_AFTER")); err == nil {
		reproforgeTime.AfterFunc(limit, reproforgeDumpStacks)
	}
	if cell := reproforgeOS.Getenv("REPROFORGE_ECHO"); cell != "" {
		reproforgeRecord("echo " + cell)
	}
	// This runs on a panic, and not on an exit.
	defer reproforgeRecord("unwound")
	code := tests.Run()
	reproforgeRecord("end")
	reproforgeOS.Exit(code)
}
