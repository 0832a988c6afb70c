# Collections that hold themselves, or are nested very deeply.
def show
  p yield
rescue ArgumentError => e
  p e.class
end

def ring(value) = [value].then { |list| list << list }
def table = {}.then { |hash| hash.merge!(self: hash) }

puts ring(1)
show { ring(1).flatten }
show { ring(1).flatten(2).size }
show { ring(1).join }
show { [ring(1) == ring(1), ring(1) == ring(2), ring(1).eql?(ring(1)), ring(1) <=> ring(1), ring(1) <=> ring(2)] }
show { [table == table, table.eql?(table), table.hash == table.hash, table] }
show { [[twice = [1], twice].flatten, [twice, twice].join, [twice, twice].hash == [[1], [1]].hash] }

Node = Struct.new(:name, :neighbours)
nodes = Array.new(30) { |name| Node.new(name, []) }
nodes.each { |node| node.neighbours.concat(nodes) }
show { nodes.to_h { |node| [node, node.name] }.values_at(*nodes).sum }

show { (1..50_000).inject([]) { |inner, n| [inner, n] }.flatten.sum }
deep, twin = Array.new(2) { (1..3000).inject([]) { |inner, n| [inner, n] } }
show { [deep == twin, deep.hash == twin.hash, deep <=> twin] }
