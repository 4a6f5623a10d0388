// The driver runs the snippet beside this file, and records how it ended. It is a test file so that it can call the
// snippet's main function as it stands. Its imports have names that the snippet will not use.
package main

import (
	reproforgeOS "os"
	reproforgeRuntime "runtime"
	reproforgeStrconv "strconv"
	reproforgeStrings "strings"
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

const reproforgeCellOutput = "/tmp/.reproforge-cell"

// The start of the open cell's line in the record, and the real standard output.
var reproforgeOpenCell string
var reproforgeRealStdout reproforgeOS.File
var reproforgeStdout = reproforgeOS.Stdout

// reproforgeCell records what the open cell printed, and opens another unless the index is negative. It changes the
// file that os.Stdout points to, since an earlier cell may have kept the pointer.
func reproforgeCell(index int) {
	if reproforgeOpenCell != "" {
		*reproforgeStdout = reproforgeRealStdout
		printed, _ := reproforgeOS.ReadFile(reproforgeCellOutput)
		reproforgeOS.Remove(reproforgeCellOutput)
		reproforgeStdout.Write(printed)
		if len(printed) > 50000 {
			printed = printed[:50000]
		}
		reproforgeRecord(reproforgeOpenCell + reproforgeStrings.ReplaceAll(string(printed), "\n", "\x1f"))
		reproforgeOpenCell = ""
	}
	if index < 0 {
		return
	}
	if file, err := reproforgeOS.Create(reproforgeCellOutput); err == nil {
		reproforgeOpenCell = "cell " + reproforgeStrconv.Itoa(index) + " "
		reproforgeRecord(reproforgeOpenCell)
		reproforgeRealStdout, *reproforgeStdout = *reproforgeStdout, *file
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
	defer reproforgeCell(-1)
	code := tests.Run()
	reproforgeCell(-1)
	reproforgeRecord("end")
	reproforgeOS.Exit(code)
}
