def attempt
  p yield
rescue => error
  puts error.class
end

# Sizes, found without running.
list = [1, 2, 3, 4, 5]
p [list.each, list.map, list.each_slice(2), list.each_cons(4), list.each_cons(9), list.cycle, list.cycle(2), [].cycle].map(&:size)
p [list.combination(2), list.permutation(2), list.permutation, list.repeated_combination(3), list.combination(7)].map(&:size)
p [list.find, list.each_with_index, list.each.with_index(1), list.slice_when { true }, list.chunk { 1 }, loop].map(&:size)
p [3.times, -3.times, 1.upto(4), 4.downto(5), 1.upto(2.5), { a: 1 }.each, (1..).each, (1..).each_slice(2)].map(&:size)
p [Enumerator.new(3) {}, Enumerator.new {}, Enumerator.new(-> { 7 }) {}, list.to_enum, list.to_enum(:each) { 9 }].map(&:size)
p [list.lazy, list.lazy.map {}, list.lazy.select {}, list.lazy.take(2), list.lazy.drop(2), list.each + [6]].map(&:size)
p list.each, list.each_slice(2), 3.times, list.each.each_with_index, list.each + [6]
p list.chain([6], 7..8).to_a, (1..).lazy.zip(4..5, [6]).first(3)

# One element at a time.
steps = list.each
p steps.next, steps.peek, steps.next
list[2] = 30
list << 6
p loop { p steps.next }
attempt { steps.next }
p steps.rewind.next
turns = %i[x o].cycle
p Array.new(5) { turns.next }
numbers = (1..).each
p Array.new(100) { numbers.next }.sum
[{ a: 1, b: 2 }.each, list.each_slice(4), list.each_with_index, list.map, 2.times, ("a".."c").each, 1.step(7, 3)].each do |each|
  p each.peek_values
  p loop { p each.next }
end
powers = Enumerator.produce(1) { |n| n < 8 ? n * 2 : raise(StopIteration) }
5.times { attempt { powers.next } }

# Arithmetic sequences.
[(1..10).step(3), (1...10).step(3), (1..10) % 4, (10..1).step(-2), (1..0).step].each do |sequence|
  p sequence, [sequence.begin, sequence.end, sequence.step, sequence.exclude_end?, sequence.size, sequence.last, sequence.last(2)]
end
p 1.0.step(2.0, 0.25).size, 1.step.size, 1.step(10, 3) == (1..10).step(3), (1..).step(2).first(3)
