# Which variables blocks share, and when each sees the other's changes.
before = 1
read = -> { before }
before = 2
p read.call

factorial = ->(n) { n < 2 ? 1 : n * factorial.call(n - 1) }
p factorial.call(5)

def later(flag)
  value = :first if flag
  reader = -> { value }
  value = :second unless flag
  reader.call
end
p later(true), later(false)

def defaults(a, b = -> { a }, c: -> { a += 1 })
  c.call
  b.call
end
p defaults(1)

readers = []
i = 0
while i < 3
  step = i * 10
  readers << -> { step }
  i += 1
end
p readers.map(&:call)

handlers = [1, 2].map do |n|
  raise "error #{n}"
rescue => e
  -> { e.message }
end
p handlers.map(&:call)

def in_ensure
  state = :start
  reader = -> { state }
  reader
ensure
  state = :finished
end
p in_ensure.call

def deep(a)
  [1].map { |b| [2].map { |c| [3].map { |d| a += b + c + d; block_given? ? yield(a) : a } } } << a
end
p deep(1), deep(1) { |v| -v }

def reassigned(&block)
  inner = -> { block&.call }
  first = inner.call
  block = -> { :replaced }
  [first, inner.call, block_given?]
end
p reassigned, reassigned { :given }

def swap_inside
  a, b = 1, 2
  3.times { a, b = b, a + b }
  [a, b]
end
p swap_inside

class Greeter
  def initialize(name) = @name = name
  def greeting = -> { -> { "#{@name} #{self.class}" } }
  def self.maker = -> { new("made") }
end
p Greeter.new("a").greeting.call.call, Greeter.maker.call.greeting.call.call
