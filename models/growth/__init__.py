"""Growing a network neuron by neuron."""
