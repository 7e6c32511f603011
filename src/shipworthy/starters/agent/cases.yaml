- id: first-room-free
  input: Book me a room at 9:00.
  expected: booked Birch
  expected_tools: [check_room, book_room]

- id: first-room-taken
  input: I need a room at 10:00.
  expected: booked Cedar
  expected_tools: [check_room, check_room, book_room]

- id: all-taken
  input: Find a room for 14:00.
  expected: No room
  expected_tools: [check_room, check_room]

- id: unclear
  input: Book a room.
  expected: what time
  expected_tools: []
