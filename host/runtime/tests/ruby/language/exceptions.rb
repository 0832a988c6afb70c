# `rescue`, `else`, `ensure` and `retry`, and jumps that cross them.
class AppError < StandardError
  def initialize(message = "app failed", code: 1)
    super(message)
    @code = code
    @message = :mine
  end
  attr_reader :code
end

def run(error)
  print "body "
  raise error if error
  :body
rescue ArgumentError, TypeError => e
  e.class
rescue *[AppError, KeyError] => @last
  @last.message
rescue
  $!.class
else
  :else
ensure
  print "ensure "
end
p run(nil), run(TypeError), run(AppError), run(AppError.new("custom", code: 2)), @last.code, run("text")
begin
  run(NotImplementedError)
rescue Exception => e
  p e.class
end

tries = 0
keep = []
begin
  tries += 1
  keep << -> { tries }
  raise "again" if tries < 3
  p tries
rescue
  retry
ensure
  p keep.map(&:call)
end

def reraise
  begin
    Integer.sqrt(4) / 0
  rescue ZeroDivisionError
    [1].each { raise }
  end
rescue => e
  e.message
end
p reraise, (raise "x" rescue :modifier)

def through_loops
  log = []
  i = 0
  while i < 4
    begin
      begin
        i += 1
        next if i == 1
        break if i == 3
        log << :body
      ensure
        log << i
      end
    ensure
      log << :outer
    end
  end
  log
end
p through_loops

def kept_value
  value = 1
  return value
ensure
  value = 2
end

def replaced
  raise "first"
ensure
  raise ArgumentError, "second"
end

def swallowed
  [1].each do
    raise "lost"
  ensure
    next
  end
  while true
    begin
      raise "lost"
    ensure
      break
    end
  end
  :swallowed
end

def else_is_not_guarded
  begin
  rescue
    :wrong
  else
    raise "from else"
  end
end
p kept_value, (replaced rescue $!.message), swallowed, (else_is_not_guarded rescue $!.message)

def orphan_return = proc { return 1 }
def capture(&block) = block
def lambda_return = [-> { [1].each { return :inner }; :after }.call, lambda { break :broke }.call, :method]
p((orphan_return.call rescue $!.class), (capture { break }.call rescue $!.class), lambda_return)

def rescue_ignores_jumps
  [1].each do
    [2].each { return :returned }
  rescue Exception
    :wrong
  end
end

def depth(n, &block)
  n == 0 ? block.call : [1].each { depth(n - 1) { n == 2 ? (break :two) : block.call } && block.call }
end
p rescue_ignores_jumps, depth(3) { :done }

[-> { nil.foo }, -> { foo }, -> { 1.puts }, -> { Object.new(1) }, -> { Integer.new }, -> { Comparable.new },
 -> { raise 3 }, -> { 3.is_a?(4) }, -> { yield_nothing }].each do |action|
  action.call
rescue NameError, ArgumentError, TypeError => e
  p e.class
end
