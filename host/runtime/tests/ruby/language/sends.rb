# Calls by name, Method objects, and methods that are missing.
def try
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

class Account
  attr_accessor :balance

  def initialize(balance) = @balance = balance
  def add(amount, times = 1, fee: 0) = @balance += amount * times - fee
  def each_coin = yield(1) + yield(2)
  def inspect = "account"
  def richer?(other) = secret > other.public_send(:secret)

  protected def secret = 7
  private def hidden = :hidden
end

account = Account.new(10)
[:add, "add"].each { |name| p account.send(name, 1), account.__send__(name, 1, 2, fee: 1), account.public_send(name, *[3, 3]) }
p account.send(:each_coin) { _1 * 10 }, account.send(:hidden), account.send(*[:send, :balance])
p account.send("balance=", 5), %i[+ - *].map { |operator| 6.send(operator, 2) }, [[1, 2]].map(&:first)
try { account.public_send(:hidden) }
try { account.richer?(account) }
try { account.send(:absent, 1) }
try { account.send(3) }
try { account.send }
try { account.send(:add) }
p account.send(:freeze).frozen?

adder = Account.new(0).method(:add)
p adder.call(2), adder[1, 2], adder.(1, fee: 1), adder === 1, [1, 2].map(&adder), adder.to_proc.lambda?
p adder.arity, adder.name, adder.owner, adder.receiver, adder.parameters, adder.class, adder.to_proc.arity
p adder == adder.receiver.method(:add), adder == Account.new(0).method(:add), 1.method(:+).unbind.bind(5).call(6)
p (1.method(:+) >> 2.method(:*)).call(3), (1.method(:+) << 2.method(:*)).call(3), 2.method(:pow).curry(2)[5][7]
def pair(a, b) = "#{a}=#{b}"
p({ x: 1 }.map(&method(:pair)), [7, 8].each_with_index.map(&method(:pair)), %w[1 2].map(&method(:Integer)))
p proc { |a, (b, c), *d, e: 1, f:, **g, &h| }.parameters, ->(a, b = 1) {}.parameters, proc { _1 }.parameters
try { 1.method(:absent) }
try { account.public_method(:hidden) }
try { Account.instance_method(:add).bind(1) }

class Savings < Account
  def add(*) = :new
  alias grow add
end
savings = Savings.new(1)
kept = savings.method(:add)
Savings.class_eval { def add(*) = :newer }
p kept.call, savings.add, kept.super_method.owner, kept.super_method.call(2), kept.super_method.super_method
p savings.method(:grow).original_name, Account.instance_method(:add).bind_call(savings, 1)

class Ghost
  def method_missing(name, *arguments, **keywords, &block)
    name.start_with?("get_") ? [name, arguments, keywords, block&.call] : super
  end

  def respond_to_missing?(name, _private = false) = name.start_with?("get_") || super
  def try_bare = absent
  private def get_private = :real
end
ghost = Ghost.new
p ghost.get_a, ghost.get_b(1, k: 2) { 3 }, ghost.send(:get_c), ghost.get_private, ghost.method(:get_d).call(4)
p ghost.respond_to?(:get_a), ghost.respond_to?("get_" + "b"), ghost.respond_to?(:put), [[ghost]].flatten.size
try { ghost.put(1) }
try { ghost.try_bare }
begin
  ghost.put(1, 2)
rescue NoMethodError => error
  p error.name, error.args, error.receiver.equal?(ghost)
end

class Proxy < BasicObject
  def initialize(target) = @target = target
  def method_missing(name, ...) = @target.__send__(name, ...)
end
proxy = Proxy.new([3, 1, 2])
first, second = proxy
p proxy.sort, proxy.map { _1 + 1 }, proxy.nil?, proxy.class, first, second, "#{proxy}", [0] + proxy, !proxy
p (1..3).to_enum(:each_slice, 2).to_a
