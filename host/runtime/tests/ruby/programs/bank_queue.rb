# Objects: a discrete-event simulation with modules, Comparable events, callbacks and a least-recently-used cache.
# Timed at size 430000.
module Observable
  def on(event, &handler) = ((@handlers ||= {})[event] ||= []) << handler
  def emit(event, *details) = @handlers[event]&.each { |handler| handler.call(*details) }
end

class Event
  include Comparable
  attr_reader :time, :action

  def initialize(time, &action)
    @time = time
    @action = action
  end

  def <=>(other) = time <=> other.time
end

class Cache
  attr_reader :misses

  def initialize(capacity)
    @capacity = capacity
    @entries = {}
    @misses = 0
  end

  def fetch(key)
    @entries[key] = @entries.delete(key) do
      @misses += 1
      @entries.shift if @entries.size >= @capacity
      yield
    end
  end
end

class Bank
  include Observable
  attr_reader :accounts

  def initialize(tellers:)
    @idle = tellers
    @line = []
    @agenda = []
    @now = 0
    @seed = 1
    @accounts = Cache.new(200)
  end

  def run(customers)
    arrive(customers)
    while (event = @agenda.shift)
      @now = event.time
      event.action.call
    end
    @now
  end

  private

  def random(limit) = (@seed = @seed * 48_271 % 2_147_483_647) % limit

  def after(delay, &action)
    event = Event.new(@now + delay, &action)
    @agenda.insert(@agenda.index { |other| other > event } || @agenda.size, event)
  end

  def arrive(remaining)
    @line << { account: "AC-#{random(300)}", since: @now }
    after(random(10)) { arrive(remaining - 1) } if remaining > 1
    serve
  end

  def serve
    return if @idle.zero? || @line.empty?

    @idle -= 1
    customer = @line.shift
    emit(:served, customer[:account], @now - customer[:since])
    after(accounts.fetch(customer[:account]) { 5 + random(22) }) do
      @idle += 1
      serve
    end
  end
end

bank = Bank.new(tellers: 4)
waits = []
bank.on(:served) { |_account, wait| waits << wait }
puts "closed at #{bank.run((ARGV[0] || 300).to_i)} after #{bank.accounts.misses} look-ups"
puts "mean wait %.3f, longest %d" % [waits.sum.fdiv(waits.size), waits.max]
