# Every kind of parameter, against calls whose shape is known and calls whose shape is not.
def attempt
  yield
rescue ArgumentError
  :error
end

def plain(a, b) = [a, b]
def optional(a, b = a + 1, c = b * 2, d) = [a, b, c, d]
def rest(a, b = :b, *c, d) = [a, b, c, d]
def named(a = :a, k:, l: k + 1) = [a, k, l]
def open_ended(*a, k: 0, **others) = [a, k, others]
def options(a, hash = :none) = [a, hash]
def nested((a, (b, *c)), _, _) = [a, b, c]
def forward(...) = open_ended(...)
def lead(first, ...) = [first, rest(0, ...)]
def anonymous(*, **, &) = open_ended(1, *, **, &)

(0..5).each do |count|
  args = (1..count).to_a
  p attempt { plain(*args) }, attempt { optional(*args) }, attempt { rest(*args) }, attempt { lead(*args) }
  p proc { |a, b = :b, *c, d| [a, b, c, d] }.call(*args), proc { |a, b = :b, d| [a, b, d] }.call(args)
  p attempt { ->(a, b = :b) { [a, b] }.call(*args) }
end
p attempt { plain(1) }, attempt { plain(1, 2, 3) }, optional(1, 9), optional(1, 5, 9), rest(1, 2), rest(1, 2, 3, 4, 5)
p named(k: 1), named(0, l: 5, k: 1), attempt { named }, attempt { named(k: 1, m: 2) }, attempt { named({ k: 1 }) }
[{}, { k: 1 }, { k: 1, l: 2 }, { k: 1, m: 3 }, { "s" => 1 }].each do |hash|
  p attempt { named(**hash) }, open_ended(1, **hash), options(1, **hash), forward(hash), forward(2, **hash)
end
p options(1, k: 2), options(k: 2), options(1, "a" => 1, b: 2), open_ended(z: 1, k: 2, y: 3), open_ended(**nil)
p nested([1, [2, 3, 4]], 5, 6), nested(1, 2, 3), forward(1, k: 2), lead(1, 2, 3), anonymous(2, z: 3)
p rest(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18), rest(*[1], 2, *[3, 4], *nil)

def mutate(*list, **hash) = [list << 1, hash.merge!(added: 1)]
list = [0]
hash = { a: 1 }
mutate(*list, **hash)
p list, hash

def give(...) = block_for(...)
def block_for(*values, **keywords) = yield(*values, **keywords)
p give(1, 2) { _1 + _2 }, give([1, 2]) { _1 }, give([1, 2]) { it }, give([1, 2]) { _2 }, give { |a, b = 2| [a, b] }
p give([1, 2], k: 3) { |a, b, k: 0| [a, b, k] }, give([1, 2]) { |a, k: 0| [a, k] }, give(k: 1) { |a| a }
p give([1, [2, 3]]) { |a, (b, c), d| [a, b, c, d] }, proc { |*a, b| [a, b] }.call([1, 2]), give([1, 2]) { |a = 0| a }
shadow = 1
p give(2) { |v; shadow| shadow = v }, shadow, give(3, &:-@), give(3, 4, &:+), give(5, &->(v) { v * 2 })
p proc { |&inner| inner.call(1) }.call { |v| v + 1 }, proc { |&inner| inner }.call

callables = [proc {}, proc { |a| }, proc { |a, b| }, proc { |*a| }, proc { |a, b = 1| }, proc { |a = 1| }, proc { |a,| },
             proc { |a, *b, c| }, proc { |k: 1| }, proc { |k:| }, proc { |a, k:| }, -> {}, ->(a, b = 1) {}, ->(k: 1) {},
             ->(a, k:) {}, ->(a, k: 1) {}, ->(*a, k:) {}, ->(a = 1, k:) {}, lambda { |a| }, :size.to_proc, proc { _2 }, proc { it }]
p callables.map(&:arity), callables.map(&:lambda?)
square = ->(v) { v * v }
p square.(2), square[3], square.yield(4), square === 5, square.to_proc.equal?(square), square.class, Proc.new { 1 }.call

class Doubler
  def to_proc = ->(v) { v * 2 }
end
p [1, 2].map(&Doubler.new), (([1].map(&3)) rescue $!.class), (block_for(1) rescue $!.class)
