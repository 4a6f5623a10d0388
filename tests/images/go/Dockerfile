FROM golang:1.19-bookworm
