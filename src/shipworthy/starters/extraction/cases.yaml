- id: plain
  input: |
    Northline Paper
    Invoice INV-1001
    Date: 2026-03-04
    - Envelopes
    Total: $42.50
  expected:
    {number: INV-1001, supplier: Northline Paper, date: 2026-03-04, total: 42.5, items: [Envelopes]}

# Capitals, the way a date is written and the order of the items make no difference.
- id: written-differently
  input: |
    FERNWAY OUTDOOR
    Your invoice, INV-2040
    Date: 9 April 2026
    - Tent
    - Stove
    Subtotal: $1,100.00
    Total: $1,210.00
  expected:
    {number: INV-2040, supplier: Fernway Outdoor, date: 2026-04-09, total: 1210, items: [Stove, Tent]}

# What the document does not say must not be made up.
- id: no-date
  input: |
    Harbor Print
    INV-77
    - Posters
    Total: $300
  expected: {number: INV-77, supplier: Harbor Print, date: null, total: 300, items: [Posters]}
