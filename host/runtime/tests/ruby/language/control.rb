# Branches and loops.
def classify(x)
  case x
  when nil, false then :nothing
  when 0 then :zero
  when 1..9, 10.5 then :small
  when Integer, Float then :number
  when *%w[a b] then :letter
  when ->(v) { v == :odd } then :lambda
  when Comparable then :comparable
  end
end
p [nil, false, 0, 5, 10.5, 99, "b", :odd, "z", []].map { |x| classify(x) }
p(case when false then 1 when nil, 2 then 2 else 3 end)
p((1 if false), (1 unless false), (unless true then 1 else 2 end), (not 1), !nil, (1 and nil), (nil or 2), 1 != 2)
p nil && 1, false || nil, 1 && 2 || 3, !(1 && nil), ()

i = 0
i += 1 while i < 5
i -= 2 until i < 0
begin
  i += 100
end while false
p i, (while false do end), (while true do break end), (until false do break 1, 2 end)

seen = []
i = 0
begin
  i += 1
  next if i.even?
  seen << i
end until i >= 6
p seen

i = 0
while (i += 1) < 4
  j = 0
  while true
    j += 1
    next if j < i
    break
  end
  first ||= j
  seen << j
end
p seen, first

for a, b in [[1, 2], [3, 4], [5]]
  inner = a
  next unless b
  print a + b, " "
end
p a, b, inner, (for x in 1..3 do end), (for x in 1.. do break x if x > 4 end)
for key, value in { k: 1 } do p [key, value] end
for @each in [1, 2] do end
p @each

def find_pair(target)
  for x in 1..5
    for y in 1..5
      return [x, y] if x * y == target
    end
  end
  :none
end
p find_pair(12), find_pair(7)
p [1, 2, 3].each { |v| break v * 2 if v == 2 }, [1, 2].map { |v| next v, v if v == 1; v }
p [1, 2].each { break [3, 4].each { break :inner } }, loop { raise StopIteration }
p [[1, 2], [3, 4]].map { |row| row.each { |v| break v if v.even? } }

class Contrary
  def ! = :negated
  def !=(_other) = :differs
  def nil? = true
end
p !Contrary.new, Contrary.new != 1, Contrary.new.nil?, (Contrary.new&.class), (:taken if !Contrary.new)
return if i > 0
puts "not reached"
