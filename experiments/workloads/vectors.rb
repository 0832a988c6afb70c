# Particles under gravity and drag, written with immutable vectors.
#
# Effect: every operator makes a short-lived object. Inlining the operators, `new` and `initialize` lets escape
# analysis keep the coordinates in registers, so the gain is mostly allocation that no longer happens. Bounces
# are rare and the energy is rarer, so their sites cross a threshold much later than those of `step`.
#
# Usage: vectors.rb [FRAMES]

class Vector
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def +(other) = Vector.new(x + other.x, y + other.y)
  def -(other) = Vector.new(x - other.x, y - other.y)
  def *(factor) = Vector.new(x * factor, y * factor)
  def dot(other) = x * other.x + y * other.y
  def length = Math.sqrt(dot(self))
  def reflect(normal) = self - normal * (2.0 * dot(normal))
end

class Wall
  attr_reader :normal

  def initialize(point, normal)
    @point = point
    @normal = normal
  end

  def distance(position) = (position - @point).dot(normal)
end

class Particle
  GRAVITY = Vector.new(0.0, -9.8)
  DRAG = 0.002

  attr_reader :position, :velocity, :bounces

  def initialize(position, velocity)
    @position = position
    @velocity = velocity
    @bounces = 0
  end

  def acceleration = GRAVITY - velocity * (DRAG * velocity.length)

  def step(time, walls)
    change = acceleration * time
    @position = position + (velocity + change * 0.5) * time
    @velocity = velocity + change
    walls.each { |wall| bounce(wall) if wall.distance(position) < 0.0 }
  end

  def bounce(wall)
    @position = position - wall.normal * (2.0 * wall.distance(position))
    @velocity = velocity.reflect(wall.normal)
    @bounces += 1
  end

  def energy = 0.5 * velocity.dot(velocity) - GRAVITY.dot(position)
end

def advance(particles, walls)
  particles.each { |particle| particle.step(0.01, walls) }
end

def total_energy(particles)
  total = 0.0
  particles.each { |particle| total += particle.energy }
  total
end

frames = (ARGV[0] || 1_500).to_i
walls = [
  Wall.new(Vector.new(0.0, 0.0), Vector.new(0.0, 1.0)),
  Wall.new(Vector.new(0.0, 0.0), Vector.new(1.0, 0.0)),
  Wall.new(Vector.new(20.0, 0.0), Vector.new(-1.0, 0.0))
]
particles = Array.new(32) do |i|
  Particle.new(Vector.new(1.0 + i * 0.5, 1.0 + i % 5), Vector.new(i % 7 - 3.0, i % 3 * 2.0))
end

energy = 0.0
frames.times do |frame|
  advance(particles, walls)
  energy += total_energy(particles) if frame % 50 == 0
end
bounces = 0
particles.each { |particle| bounces += particle.bounces }
puts bounces, energy.to_i
