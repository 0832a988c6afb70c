# Makes the same deposits by a plain call, and by each kind of call whose name, target or `self` is a value.
#
# Effect: a site profiles a name or a Method as it does a receiver. While that is stable, one guard settles it, and
# the callee is inlined as in a plain call. `send` takes turns among NAMES names, so it can be made unstable.
#
# Usage: dynamic.rb [STYLE [NAMES]]. With no style it runs them all.

class Account
  attr_reader :balance

  def initialize = @balance = 0
  def deposit(amount) = @balance = (@balance * 3 + amount) % 65_521
  def method_missing(name, amount) = name == :pay_in ? deposit(amount) : super
  def respond_to_missing?(name, _private) = name == :pay_in

  CREDITS = Array.new(8) do |fee|
    define_method(:"credit_#{fee}") { |amount| @balance = (@balance * 3 + amount - fee) % 65_521 }
  end
end

def plain(account, count) = count.times { |i| account.deposit(i) }
def defined(account, count) = count.times { |i| account.credit_0(i) }
def missing(account, count) = count.times { |i| account.pay_in(i) }
def by_name(account, count, name) = count.times { |i| account.send(name, i) }
def by_names(account, count, names) = count.times { |i| account.send(names[i % names.size], i) }
def by_object(count, target) = count.times { |i| target.call(i) }
def rebound(account, count, &body) = count.times { |i| account.instance_exec(i, &body) }

def run(style, names, account, count)
  case style
  when "plain" then plain(account, count)
  when "send" then by_name(account, count, :deposit)
  when "send_in_turn" then by_names(account, count, names)
  when "define_method" then defined(account, count)
  when "method" then by_object(count, account.method(:deposit))
  when "method_missing" then missing(account, count)
  when "instance_exec" then rebound(account, count) { |amount| deposit(amount) }
  else abort "there is no style #{style}"
  end
end

styles = ARGV.empty? ? %w[plain send send_in_turn define_method method method_missing instance_exec] : ARGV.first(1)
names = Account::CREDITS.first((ARGV[1] || 2).to_i)
styles.each do |style|
  account = Account.new
  60.times do
    Time.now # Marks a round, for `measure.warmup`.
    run(style, names, account, 2_000)
  end
  puts "#{style}: #{account.balance}"
end
