# The application gets `input`. Only the check gets `tests`.
- id: reverse-words
  input: Write `reverse_words(text)`, which reverses the order of the words.
  tests: |
    assert reverse_words("ship it now") == "now it ship"
    assert reverse_words("") == ""

- id: count-vowels
  input: Write `count_vowels(text)`, which counts the vowels.
  tests: |
    assert count_vowels("Evidence") == 4
    assert count_vowels("rhythm") == 0

- id: palindrome
  input: Write `is_palindrome(text)`, which says whether it reads the same backwards.
  tests: |
    assert is_palindrome("Level")
    assert not is_palindrome("gate")
