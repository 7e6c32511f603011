# Cases can also be JSONL, JSON, CSV, TSV or XLSX.
- id: hours
  input: When are you open?
  expected: 9 to 5

- id: returns
  input: Can I return these boots?
  expected: 30 days

- id: unknown
  input: Will it rain tomorrow?
  expected: do not know
