# `$!`, a bare `raise` and `cause` follow the handlers that are running, not the text.
def current = $!
def again = raise

def outcome
  yield
rescue => e
  [e.message, e.cause&.message]
end

p current, outcome { again }
p(outcome { begin; raise "a"; rescue; again; end })
p(outcome { begin; raise "a"; rescue; raise "b"; end })
p(outcome { begin; raise "a"; rescue; 1 / 0; end })
p(outcome { begin; raise "a"; rescue; raise "b", cause: nil; end })
p(outcome { raise ArgumentError, "b", cause: KeyError.new("given") })
p(outcome { begin; raise "a"; ensure; p current; end })
p(outcome { begin; raise "a"; rescue => first; begin; raise "b"; rescue; raise first; end; end }.first)

later = begin
  raise "outer"
rescue
  Integer("inner") rescue p current.class
  [1].each { begin; break; ensure; p current; end }
  -> { $! }
end
p current, later.call

def leave
  raise "left"
rescue
  [1].each { return current }
end
tries = 0
begin
  p leave, current
  raise "retried" if (tries += 1) < 2
rescue
  retry
end
p (1..3000).count { |n| outcome { begin; raise "odd" if n.odd?; rescue; again; end } && current.nil? }
