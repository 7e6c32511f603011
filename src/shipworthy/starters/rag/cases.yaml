# `relevant` lists the documents that the search should find.
- id: leave
  input: How many days of paid leave do I get?
  expected: 28 days
  relevant: [leave]
  tags: [answerable]

- id: expenses
  input: When must I claim travel expenses?
  expected: 60 days
  relevant: [expenses]
  tags: [answerable]

- id: laptops
  input: How often are laptops replaced?
  expected: three years
  relevant: [laptops]
  tags: [answerable]

- id: not-covered
  input: Can I bring my dog to the office?
  expected: do not know
