# Floats: a small ray tracer with keyword arguments, drawn in characters.
# Timed at size 420.
Vec = Struct.new(:x, :y, :z) do
  def +(other) = Vec.new(x + other.x, y + other.y, z + other.z)
  def -(other) = Vec.new(x - other.x, y - other.y, z - other.z)
  def *(factor) = Vec.new(x * factor, y * factor, z * factor)
  def dot(other) = x * other.x + y * other.y + z * other.z
  def unit = self * (1 / Math.sqrt(dot(self)))
end

class Sphere
  attr_reader :centre, :mirror

  def initialize(centre:, radius: 1, mirror: 0.0)
    @centre = centre
    @radius = radius
    @mirror = mirror
  end

  def distance(origin, direction)
    offset = centre - origin
    along = offset.dot(direction)
    gap = along**2 - offset.dot(offset) + @radius**2
    along - Math.sqrt(gap) if gap > 0 && along > 0
  end
end

SCENE = [
  Sphere.new(centre: Vec.new(0.0, -1001.0, 5.0), radius: 1000),
  *(-1..1).map { |i| Sphere.new(centre: Vec.new(i * 2.1, 0.0, 5.0 + i), mirror: 0.5) }
].freeze
LIGHT = Vec.new(1.0, 2.0, -1.0).unit

def trace(origin, direction, depth: 2)
  sphere, distance = SCENE.filter_map { |s| (d = s.distance(origin, direction)) && [s, d] }.min_by(&:last)
  return 0.1 unless sphere

  point = origin + direction * (distance - 1e-6)
  normal = (point - sphere.centre).unit
  light = SCENE.any? { |s| s.distance(point, LIGHT) } ? 0.0 : [normal.dot(LIGHT), 0.0].max
  return light if depth.zero? || sphere.mirror.zero?

  light * (1 - sphere.mirror) + sphere.mirror * trace(point, direction - normal * (2 * direction.dot(normal)), depth: depth - 1)
end

side = (ARGV[0] || 16).to_i
image = Array.new(side) do |row|
  Array.new(side) { |column| trace(Vec.new(0.0, 0.0, 0.0), Vec.new(column.fdiv(side) - 0.5, 0.5 - row.fdiv(side), 0.8).unit) }
end
image.each_slice(side / 8) { |rows| puts rows[0].each_slice(side / 16).map { |run| " .:-=+*#%@"[(run[0] * 9).round.clamp(0, 9)] }.join }
puts image.flatten.sum.round(6)
