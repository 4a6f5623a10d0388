from timespans import format_span

print(format_span(0, short=True))
