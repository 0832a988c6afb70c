def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

class Sheet
  NAMES = (attr_accessor :rows)

  def initialize_copy(_other) = puts("copy")
  def initialize_dup(other) = puts("dup") || super
  def initialize_clone(other, **options) = p([:clone, options, singleton_methods]) && super
end

sheet = Sheet.new
def sheet.own = 1
p Sheet::NAMES, sheet.dup.singleton_methods, sheet.clone.own, sheet.clone(freeze: true).frozen?
[nil, :a, 1, 2.5, "a", 1..2].each { |value| [false, 3].each { |freeze| show { value.clone(freeze:) } } }

table = {}
def table.default(key) = key * 2
p table[4], {}[4]
show { Kernel.fail "why" }
show { [1].each(&:puts) }
show { Object.const_missing("Absent") }
p (1..2**70).max(2)

# The library's own constants stay known in a program that removes some.
Sheet.send(:remove_const, :NAMES)
p 1 <=> 2**70

class Amount < Numeric; end
p Amount.new <=> 1, Amount.new == 0, { 1 => 2 }.compare_by_identity == { 1 => 2 }, Set[1].compare_by_identity == Set[1]
p [5].send(:initialize, 2) { |i| i }, (+"a").send(:initialize, "b"), Kernel.sprintf("%d", 1)
show { [1].freeze.send(:initialize) }
class Sheet
  private def ===(_other) = true
end
p case 1 when Sheet.new then :matched end
